"""The code that runs inside engine processes, and the only importer of kcl_lib.

These processes fork, so nothing here may start a thread or import gRPC. They are confined before they see a program,
after which Python cannot read its own library: import everything at the top of a module.
"""
