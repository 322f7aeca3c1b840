"""What is kept between the stages of a run, and between runs."""
