# make unicode-tables   write lib/unicode/generated again, from the reference libraries of requirements/unicode.txt

.PHONY: unicode-tables
unicode-tables: $(VENVS)/unicode/ready $(VENVS)/reference-next/ready
	$(VENVS)/reference-next/bin/python scripts/probe_newer_unicode.py | \
		$(VENVS)/unicode/bin/python scripts/generate_unicode_tables.py lib/unicode/generated
