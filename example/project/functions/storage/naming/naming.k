# A bucket's name is unique across namespaces, and has no dots.
bucket = lambda namespace: str, name: str -> str {
    "${namespace}-${name}".replace(".", "-")
}
