"""What the bash steps call: resumption, sharding and job launching. Nothing here loads numpy."""
