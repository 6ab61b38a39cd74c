"""The steps of project.yml. They work in the current folder."""
