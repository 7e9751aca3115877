"""A camera at a door: from frames to one set of pictures for each person who approaches."""
