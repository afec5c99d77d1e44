"""What changed between two judges, two prompts or two months?"""
