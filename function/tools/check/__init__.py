"""Is there an XR, and a history of its resources, that breaks a rule?"""
