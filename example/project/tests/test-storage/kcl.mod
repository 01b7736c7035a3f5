[package]
name = "test-storage"
version = "0.0.1"

[dependencies]
models = { path = "./model" }
