"""How far do corruptions, or a deployment, move each class?"""
