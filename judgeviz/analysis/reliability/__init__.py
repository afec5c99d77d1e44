"""Does the judge agree with itself and with others, and what do more runs buy?"""
