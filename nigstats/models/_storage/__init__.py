"""What `results.save` writes, and how the files of earlier releases open."""
