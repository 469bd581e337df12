"""Small typed array functions. They trust their arguments: ops validate first."""
