"""The board's own files: its dumps, raw pictures, `.wk` models and RuyiStudio projects."""
