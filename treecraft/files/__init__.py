"""Reading of delimited text, JSON, workbooks and Parquet into a DataSource."""
