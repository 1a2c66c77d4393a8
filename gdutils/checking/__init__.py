"""The checkers: is this gradient right, and is this loop?"""
