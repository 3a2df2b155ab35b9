"""Tables, figures and the HTML page, from stored runs. Nothing here trains."""
