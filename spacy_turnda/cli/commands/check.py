"""`turnda check`"""

import json
import sys

from ... import coding
from ...report.destination import as_text
from ..coding_options import DataOptions
from ..messages import show_note
from ..options import JsonFile, with_option_groups


@with_option_groups
def check(data: DataOptions, json_file: JsonFile = None) -> None:
    """Show what is read from coded transcripts, and what to mend before training."""
    from ...report.findings import write_findings
    from ..inputs import open_outputs

    with open_outputs(data.inputs, json_file) as (stream,):
        findings = coding.check(coding.read_coded(**vars(data), on_note=show_note))
        if stream:
            stream.write(json.dumps(findings, indent=2).encode())
    with as_text(sys.stdout.buffer) as text:
        write_findings(findings, text)
