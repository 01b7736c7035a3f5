"""How do two Compositions' rounds differ, for every XR of a snapshot?"""
