"""What would a plan need to know of this cluster?"""
