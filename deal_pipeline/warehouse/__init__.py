"""What a home stores: results that can be rebuilt, the record that cannot, and SQL views of both."""
