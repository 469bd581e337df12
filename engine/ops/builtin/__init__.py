"""The ops that Ruyi runs. Every module here is imported when the first resolver is made."""
