append-that-is-replayed:
  like: 0.12.2
  source: |
    _rule = lambda port: int { {port = port} }
    _rules = [{port = 22}]
    if spec.description:
        _rules += [{port = 80}]
    _rules += [_rule(443)]
    items = [managed("firewall", {rules = _rules})]
  fix: ["_rules += [_rule(443)]\nitems = [managed(\"firewall\", {rules = _rules", "items = [managed(\"firewall\", {rules = _rules + [_rule(443)]"]
