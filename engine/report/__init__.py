"""Results as SVG charts and as one self-contained HTML page."""
