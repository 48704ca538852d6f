"""What a finished result says: its totals, its accuracy, and the page that shows them."""
