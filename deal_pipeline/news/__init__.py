"""What a headline says: its sentiment, and the kinds of event that it tells of."""
