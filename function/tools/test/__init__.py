"""Do these rounds give what was expected?"""
