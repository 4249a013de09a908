"""The words that head a report's sections, as regular expressions in which a space stands for any gap."""

# Headings of the history itself, best first.
HOPI = (
    r"(?:brief )?(?:history|hx) of (?:the )?(?:present(?:ing)?|current) "
    r"(?:illness|complaints?|problems?|condition|injury)(?: \(hpi\))?"
    r"|ho?pi|h\.p\.i\.?|hpc|present(?:ing)? illness",
    r"(?:(?:brief|clinical|interval|interim|admission|admitting|presenting|pertinent) ){0,2}(?:history|hx)"
    r"|subjective|history and indications?",
    r"(?:clinical |operative )?indications?(?: for (?:the )?(?:procedure|surgery|operation|admission))?",
)

# Headings that end the history wherever they stand, even in the middle of a line.
FOLLOWING = (
    r"(?:past|previous|prior|other)(?: (?:medical|surgical|psychiatric|medication|ocular|and))* (?:history|hx)"
    r"|(?:medical|surgical|family|social|psychiatric|personal)(?: (?:and )?(?:social|family|surgical))? (?:history|hx)"
    r"|pmhx?|pshx?|fhx|shx|review of (?:systems|symptoms)"
    r"|(?:(?:current|home|admission|discharge|outpatient) )?medications(?: on (?:admission|transfer|discharge))?"
    r"|(?:drug )?allergies|physical exam(?:ination)?(?: on admission)?|objective|(?:brief )?hospital course"
    r"|assessment(?: and plan)?|(?:discharge|final|postoperative|preoperative) diagnos[ie]s"
    r"|(?:description|details) of (?:the )?(?:procedure|operation)|procedure in detail"
)

# Headings that end it only at the start of a line: within one they are the history's own shorthand.
FOLLOWING_ON_NEW_LINE = (
    r"ros|meds|fh|sh|pe|o/e|exam(?:ination)?|on examination|drug history|impression|plan|a/p|diagnos[ie]s"
    r"|procedures?|technique|findings|investigations|laboratory(?: data| studies)?|pertinent results|disposition"
)

# Labels inside a history, which never end it.
INNER = (
    r"location|quality|severity|duration|timing|onset|context|radiation|pain|course|modifying factors"
    r"|associated (?:signs(?: and symptoms)?|symptoms)|(?:aggravating|alleviating|relieving) factors"
    r"|(?:ed|er|osh|ems|micu|icu) course|in the (?:ed|er)|ekg|ecg|cxr|ct|mri|vs|bp|hr|cc|chief complaint"
)
