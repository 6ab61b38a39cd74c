"""Labelled conversations out: tables, figures for each speaker, and HTML pages."""
