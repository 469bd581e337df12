"""What the editor knows about text: files, languages, checks, searches, marks and drafts."""
