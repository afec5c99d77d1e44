"""Which of the systems under evaluation is ahead, once the judge's errors are corrected?"""
