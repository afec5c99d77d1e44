"""Does the judge notice noise that should matter, and ignore changes that should not?"""
