"""`turnda check`"""

import json
import sys

from ..coding_options import DataOptions, JsonFile, with_option_groups


@with_option_groups
def check(data: DataOptions, json_file: JsonFile = None) -> None:
    """Show what is read from coded transcripts, and what to mend before training."""
    from ... import coding
    from ...report.destination import as_text
    from ...report.findings import write_findings

    with data.open_outputs(json_file) as (stream,):
        findings = coding.check(coding.read_coded(**data.arguments()))
        if stream:
            stream.write(json.dumps(findings, indent=2).encode())
    with as_text(sys.stdout.buffer) as text:
        write_findings(findings, text)
