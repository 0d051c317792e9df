"""For whom does the model fall short?"""
