"""Can this judge be trusted, and which judge is best?"""
