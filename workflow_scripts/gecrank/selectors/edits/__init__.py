"""Edit selection: weigh the evidence for each proposed edit, and make the best set of them."""
