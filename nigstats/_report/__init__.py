"""What every summary and picture is built from: tables, their indices, and figures."""
