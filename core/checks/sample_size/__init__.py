"""How many patients does it take to detect a shift?"""
