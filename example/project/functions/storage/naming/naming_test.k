test_has_the_namespace = lambda {
    assert bucket("shop", "photos") == "shop-photos"
}

test_has_no_dots = lambda {
    assert bucket("shop", "photos.old") == "shop-photos-old"
}
