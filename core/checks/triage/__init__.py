"""Which images need a person?"""
