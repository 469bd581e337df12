from ruyi.app import start

if __name__ == "__main__":
    start()
