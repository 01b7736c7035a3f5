# CEL's functions, tried on a real API server. Each expression gets each input as `self`, and gives a string or a boolean.
- inputs: ["https://u:secret@a.example:8080/b c/%2F?x=1&x=2&y#f", "/p?q", "HTTP://[::1]/é", "mailto:a", "a", "", "http://a:b"]
  booleans: [isURL(self), "url(self).getQuery() == {'x': ['1', '2'], 'y': ['']}", "url(self) == url('/p?q')"]
  strings: [url(self).getScheme(), url(self).getHost(), url(self).getHostname(), url(self).getPort(), url(self).getEscapedPath()]
- inputs: [10.0.0.1, 127.0.0.1, 0.0.0.0, 169.254.0.1, 224.0.0.1, 255.255.255.255, 010.0.0.1, "::", "FD00:0::1", "ff02::1", "fe80::1%a", "::ffff:1.2.3.4"]
  booleans:
  - isIP(self)
  - ip.isCanonical(self)
  - ip(self).family() == 4
  - ip(self).isUnspecified()
  - ip(self).isLoopback()
  - ip(self).isLinkLocalMulticast()
  - ip(self).isLinkLocalUnicast()
  - ip(self).isGlobalUnicast()
  - ip(self) == ip('fd00::1')
  - cidr('10.0.0.0/8').containsIP(self)
  - cidr('fd00::/8').containsIP(ip(self))
  strings: [string(ip(self))]
- inputs: [10.1.0.0/16, 10.1.2.3/16, 10.0.0.0/7, 10.0.0.0/08, 10.0.0.0/33, 10.0.0.0, 10.0.0.0/255.0.0.0, "fd00::1/64"]
  booleans: [isCIDR(self), "cidr('10.0.0.0/8').containsCIDR(self)", "cidr(self).containsCIDR(cidr('10.1.2.0/24'))", cidr(self) == cidr(self).masked(), cidr(self).prefixLength() == 16]
  strings: [string(cidr(self).masked()), string(cidr(self).ip())]
- inputs: ["1", 1000m, 1.5Gi, 2Gi, 1.5k, "-1e3", "1.0", 0.1n, 9Ei, 1Pi, 20E, Mi, "", 1GB, "1 Gi", "+", "1K", ".5"]
  booleans:
  - isQuantity(self)
  - quantity(self).isInteger()
  - quantity(self).asInteger() > 1000
  - quantity(self) == quantity('1')
  - quantity(self).isGreaterThan(quantity('1600M'))
  - quantity(self).isLessThan(quantity('1n'))
  - quantity(self).add(1).sub(quantity('500m')).compareTo(quantity('1500m')) == 0
  - quantity(self).asApproximateFloat() < 1.0
  - sign(quantity(self)) == -1
- inputs: [1.2.3, 1.2.3-rc.10, 1.2.3-rc.9+b, 1.2.3-1, v1.2, 01.02.03, "1", 1.2-a, 1.2.3-01, 1.10.0]
  booleans:
  - isSemver(self)
  - isSemver(self, true)
  - semver(self).isGreaterThan(semver('1.2.3-rc.9'))
  - semver(self) == semver('1.2.3-rc.9')
  - semver(self, true).minor() == 2 && semver(self, true).major() + semver(self, true).patch() == 4
- inputs: [a-b, a-, 1a, a.b, A/b, a.b/C, "", "2024-01-01", "/a", aGk=]
  booleans:
  - format.dns1123Label().validate(self).hasValue()
  - format.dns1035LabelPrefix().validate(self).hasValue()
  - format.dns1123Subdomain().validate(self).hasValue()
  - format.qualifiedName().validate(self).hasValue()
  - format.labelValue().validate(self).hasValue()
  - format.date().validate(self).hasValue()
  - format.uri().validate(self).hasValue()
  - format.byte().validate(self).hasValue()
  - format.named('dns1123Label').value().validate(self).hasValue()
  - format.named(self).hasValue()
  - size(self) == 0 || format.dns1123Label().validate(self) == null
  - "null != format.dns1123Label().validate(self == ')' ? '(' : self)"
  - format.named('dns1123Label').value().validate((self)).orValue([]).size() == 0
- inputs: ["b,a,b", "a,b", " É1 22 ", "", "3"]
  booleans:
  - "[2, size(self)].isSorted()"
  - "[3, size(self), 3].indexOf(size(self)) == 1"
  - "[3, size(self), 3].lastIndexOf(size(self)) == 2"
  - "[size(self), 2].sum() == 5"
  - "[duration('1s'), duration(self + 's')].max() > duration('2s')"
  - self.findAll('[0-9]*').size() == 3
  - self.findAll('[a-z]', 2).size() == 2
  - self.indexOf('1') == 2
  - self.matches('^\\PL')
  - sets.contains(self.split(','), ['a', 'b'])
  - sets.intersects([self], ['3'])
  - "[self, 'a'].all(i, v, size(v) > i)"
  - "{'3': 1}[?self].orValue(0) == 1"
  - int(self) < 3.5
  - double(self) / 0.0 > 1.0
  - "self == '' || int(self) == 3 || size(self) == 3"
  strings:
  - string([2, size(self)].min())
  - self.find('[0-9]+')
  - self.lowerAscii()
  - self.trim()
  - self.substring(1, 3)
  - self.charAt(1)
  - self.replace('b', 'c', 1)
  - self.split(',', 2)[1]
  - strings.quote(self)
  - "'%s and %d'.format([self, 1])"
- inputs: [abcab, "éaé", ab, a, "", " a\t\u00a0"]
  booleans:
  - self.charAt(2) == ''
  - self.indexOf('a', 2) == 3
  - self.indexOf('a', 1) == 1
  - self.indexOf('', 1) == 1
  - self.indexOf('') == 0
  - self.lastIndexOf('a') == 1
  - self.lastIndexOf('a', 2) == 0
  - self.lastIndexOf('') == size(self)
  - self.split('').size() == size(self)
  - self.split('', 2).size() == 2
  - self.split('a', -2).size() == 2
  - self.split('a', 0).size() == 0
  - self.split('a', -1).size() == 2
  - self.split('a', 1).size() == 1
  - self > 'ab' && self.contains('') && self.endsWith('')
  - self.matches('^.{3}$') || matches(self, 'b$')
  - size(bytes(self)) == 5
  - "[self].exists_one(x, x in ['a', 'ab']) || {self: 1}.exists(k, v, k == '' && v == 1)"
  - "[self, 'b'].transformList(i, v, i > 0, v) == ['b']"
  - "optional.ofNonZeroValue(self).or(optional.of('a')).optMap(x, size(x)).value() == 1"
  - "[size(self)].first().value() == 1 && [1][?size(self)] == optional.none()"
  - sets.equivalent([size(self), 1], [1])
  - size(self) >= 2.0 && 3u > size(self)
  - 9223372036854775806 + size(self) > 0
  - 1 % size(self) == 1
  - type(self) == string && dyn(size(self)) == 1.0
  strings:
  - "'<' + self.substring(2) + '.substring('"
  - "'<' + self.substring(0, size(self))"
  - "'<' + self.trim() + '>'"
  - "'<' + self.upperAscii() + '>'"
  - "'<' + self.replace('', '-') + '>'"
  - "'<' + self.replace('a', '', 0) + self.replace('a', 'x', -1) + '>'"
- inputs: ["1", "1.50", "1e21", "0.00001", "-0", "+2", "-1", "1e999", "9223372036854775808", " 1", "0x10", "true", "T", "1h1.5s", "2024-02-29T23:30:00.5+01:00"]
  booleans:
  - int(self) > 0
  - uint(self) > 0u
  - double(self) > 1.0
  - int(double(self)) == 1
  - bool(self)
  - int(timestamp(self)) == 1709245800
  - int(duration(self)) == 3601500000000
  - uint(double(self)) + 1u == 2u && double(uint(1)) == double(int(1u))
  - duration(self).getMinutes() == 60 && duration(self).getSeconds() == 3601
  - timestamp(self).getHours() == 22 && timestamp(self).getMonth() == 1 && timestamp(self).getDayOfMonth() == 28
  - timestamp(self).getDate('+02:00') == 1 && timestamp(self).getDayOfYear('Europe/Berlin') == 59
  - timestamp(self) - timestamp('2024-01-01T00:00:00Z') > duration('24h')
  strings:
  - string(double(self))
