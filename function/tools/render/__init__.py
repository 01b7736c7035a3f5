"""What does one round give?"""
