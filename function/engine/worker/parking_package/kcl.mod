[package]
name = "function_kcl_parking"
