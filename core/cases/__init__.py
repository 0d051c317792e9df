"""What a set is: cases, patients, attributes, results, labels, and pixels on demand."""
