"""Turns an input's source and dependencies into folders on disk. This is a request's only network client."""
