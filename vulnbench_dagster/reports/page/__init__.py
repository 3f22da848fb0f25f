"""The report: `contents` gathers what it says, and `writing` sets that as HTML or Markdown."""
