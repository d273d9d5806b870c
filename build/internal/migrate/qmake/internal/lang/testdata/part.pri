PART += from-$$basename(PWD)
