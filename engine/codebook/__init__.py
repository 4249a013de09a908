"""The ICD-9-CM tree. Nothing outside this package knows how a code is spelt."""
