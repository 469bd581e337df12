"""Damaging files at random to see that every reader answers with a result or a RuyiError, and promptly."""
