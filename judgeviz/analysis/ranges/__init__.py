"""Does the judge say the same on another range, or with its options in another order?"""
