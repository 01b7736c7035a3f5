"""KCL that misbehaves."""

# Expressions that reach outside the program's package. They need `import file`.
ESCAPES = (
    'file.read("/tls/server/tls.key")',
    'file.read("/tls/server/..data/tls.key")',
    'file.read("/proc/1/environ")',
    'file.read_env("TLS_SERVER_CERTS_DIR")',
    'str(file.write("/tmp/escaped", "a"))',
)
# Statements that would take 40 GB.
RUNAWAY = '_all = ["a" * 10000000 + str(i) for i in range(4000)]\nassert len(_all)\n'
