"""The OSIA ABIS operations, over the use cases.

Copyright © biokeep contributors (2027)
This software includes material derived from the OSIA ABIS Interface 1.6.0,
https://github.com/SecureIdentityAlliance/osia
Copyright © Secure Identity Alliance (2022)
"""
